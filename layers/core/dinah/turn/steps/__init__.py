"""The nodes of the graph, one in each file. graph.py gives their order."""
