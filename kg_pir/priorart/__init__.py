"""Prior-art search: ranking the candidates for an application, the evidence for each, and a map of them."""
