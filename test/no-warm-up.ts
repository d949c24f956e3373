import { vi } from "vitest";

// A new runner spends seconds of CPU on warming up, which a test file is too short to earn back. Servers that a test
// starts from `dist/` still do it, as does `test/run/warm-up.test.ts`.
vi.mock("../src/run/warm-up.ts", () => ({ warmUp: async () => {} }));
