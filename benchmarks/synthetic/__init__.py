"""The parts of make_project.py."""
