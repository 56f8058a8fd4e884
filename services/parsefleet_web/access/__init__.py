"""Who may use the app: on a laptop, whoever has its link; in a cluster, those whom OpenID Connect gives a role."""
