#!/usr/bin/env node
// The suite's sign-in page asks nothing, so following its redirect is all that a browser would do.

await fetch(process.argv[2]);
