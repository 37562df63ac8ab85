"""Work that is done outside the web workers."""
