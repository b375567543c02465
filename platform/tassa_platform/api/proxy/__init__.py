"""What ProxyInvoke needs on the platform: credentials for variants, and calls that wait in asyncio."""
