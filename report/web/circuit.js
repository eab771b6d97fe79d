// Puts the page of a circuit of edges together.
