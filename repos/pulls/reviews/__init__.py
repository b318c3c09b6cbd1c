"""Reviews, their threads and comments, and the requests for them."""
