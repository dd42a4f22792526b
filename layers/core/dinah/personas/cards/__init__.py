"""Character Cards V1, V2 and V3. A card is a stranger's file: see docs/authors/cards.md."""
