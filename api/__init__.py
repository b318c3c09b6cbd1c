"""The REST API, in the shape of GitHub's."""
