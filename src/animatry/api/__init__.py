"""A Python call for each command."""
