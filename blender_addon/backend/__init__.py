"""Setting the backend up and looking after it."""
