"""Things as GitHub writes them. Plain functions: a serializer takes half as long again."""
