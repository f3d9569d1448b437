"""One module for each check in docs/validation.md. Each has `main(folder)`."""
