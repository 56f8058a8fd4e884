"""The web app: pages over the scorer's RPCs. It opens no store, and only reads."""
