"""Turns what a user asks for into a stored run that a driver can carry out. Nothing here spends money.

The steps, in order. Each imports only those before it:

1. `spec`       reads a file and flags                                                   -> Spec
2. `resume`     fills in the spec from the run that it resumes or reuses                 -> Resolved
3. `draft`      asks the services, loads the dataset, and makes the manifest and units   -> Draft
4. `plan`       works out what is left to do, what it costs, and what prevents it        -> Plan
5. `admission`  refuses the plan, or stores the run

`offer`, `select_arms` and `supplied` serve the draft, and `estimate` and `forecast` the plan. None sees the spec.
"""
