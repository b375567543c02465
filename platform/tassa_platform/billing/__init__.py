"""Plans, the ledger of usage, spending caps, invoices and payments."""
