"""The store's one writer: how a write reaches it, and what each write does."""
