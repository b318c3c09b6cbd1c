"""The one diff renderer: from two commit ids to files, from a file to rows, from rows to HTML."""
