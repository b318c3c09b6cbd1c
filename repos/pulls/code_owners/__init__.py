"""CODEOWNERS: who must look at a change to which files."""
