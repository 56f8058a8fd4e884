"""The web app: pages over the scorer's RPCs. It opens no store, and writes only reviewers' answers.

`app.py` has the routes, `guard.py` checks every request, `access/` has the two ways to sign in, and `pages/` the pages.
"""
