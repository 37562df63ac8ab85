"""The analysis, power curves and reproductions: tables and figures from the parts below."""
