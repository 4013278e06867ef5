"""Reading a repository or a file without changing it: review, explanation, lookup, extracts and reports."""
