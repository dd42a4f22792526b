"""How request_parser.py reads a request in words: into pieces, then clauses, then a problem that fits them."""
