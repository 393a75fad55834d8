"""The five steps of a twin, and their selection and scheduling."""
