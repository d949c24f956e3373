"""What the sandbox offers a script beyond Python: `from skillcell import host, async_host`."""
