"""The repository: a folder of Delta tables. `reading.Repository` reads it and `writing.changing` changes it."""
