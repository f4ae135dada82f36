"""Plumbing that every layer uses: argument checks, files, optional imports and packaged data."""
