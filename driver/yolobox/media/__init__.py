"""Photos, video and drawing."""
