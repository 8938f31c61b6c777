"""The backend as the add-on's child process. docs/development.md describes the protocol."""
