// Preloaded into Pi, to print its peak memory in KiB. Its children must not load this too.
delete process.env.NODE_OPTIONS;
process.on("exit", () => console.error(`peak ${process.resourceUsage().maxRSS}`));
