"""The one C++ extension."""
