"""HTTP/1.1 on asyncio and httptools: a call costs a tenth of what it does through a general client."""
