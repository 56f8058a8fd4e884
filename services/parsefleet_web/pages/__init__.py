"""A module for each page. Each asks the scorer as the person who is signed in, and fills a template."""
