"""Who is enrolled, what each may do, and how owners change that."""
