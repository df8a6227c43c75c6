"""One module for each area of the library. Each has a list `ROWS`, made with `rows.row`."""
