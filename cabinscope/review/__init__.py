"""The review page: its server, and in `page/` the files that a browser gets, as they are written."""
