"""The vimstab command."""
