import type { BrowserRunner } from "skillcell/browser";
import { listOf } from "./content.ts";
import { button, byId, fill, h, heading } from "./dom.ts";
import { showNotice } from "./notices.ts";
import { startRunner } from "./runtime.ts";
import { keep, load } from "./storage.ts";

interface KeptWheel {
  version: string;
  file: File;
}

/** The page's runner, with the wheels that the user has given it. */
export class Python {
  /** Called when the packages change. */
  onChange: () => void = () => {};
  readonly #wheels = load<KeptWheel>("wheel");
  /** Tells one set of wheels from another, once `listed` has resolved. */
  wheelNames: string[] = [];
  readonly listed: Promise<void> = this.#wheels.then((wheels) => this.#show(wheels));
  #runner: Promise<BrowserRunner> | undefined;

  /** Rejects if Python does not load. The next call then tries again. */
  runner(): Promise<BrowserRunner> {
    this.#runner ??= this.#start().catch((error: unknown) => {
      this.#runner = undefined;
      throw error;
    });
    return this.#runner;
  }

  async addWheels(given: readonly File[]): Promise<void> {
    showNotice("warn", `Adding ${listOf(given.map(({ name }) => name))}`);
    // A file that was picked is read from the disk each time, where it may change.
    const files = await Promise.all(given.map(async (file) => new File([await file.arrayBuffer()], file.name)));
    const added = await (await this.runner()).addPackages(files);
    const wheels = await this.#wheels;
    added.forEach(({ name, version }, index) => {
      wheels.set(name, { version, file: files[index] as File });
      void keep("wheel", name, wheels.get(name));
    });
    const names = listOf(added.map(({ name, version }) => `${name} ${version}`));
    showNotice("good", `Added ${names}. Every script, and the scratch pad, can now import from there.`);
    this.#show(wheels);
    this.onChange();
  }

  async #start(): Promise<BrowserRunner> {
    const [runner, wheels] = await Promise.all([startRunner(), this.#wheels]);
    await runner.addPackages(Array.from(wheels.values(), ({ file }) => file)).catch((error: Error) => {
      showNotice("bad", `Your packages are not in use. ${error.message} Remove it under Packages.`);
    });
    return runner;
  }

  /** A runner cannot give a wheel up, and a new one needs no download. */
  #remove(wheels: Map<string, KeptWheel>, name: string): void {
    wheels.delete(name);
    void keep("wheel", name, undefined);
    void this.#runner?.then((runner) => runner.close());
    this.#runner = undefined;
    this.#show(wheels);
    byId("add-wheels").focus();
    this.onChange();
  }

  #show(wheels: Map<string, KeptWheel>): void {
    this.wheelNames = Array.from(wheels, ([name, { version, file }]) => `${name} ${version} ${file.size}`).sort();
    const rows = Array.from(wheels, ([name, { version }]) => {
      const remove = button("Remove", () => this.#remove(wheels, name), `Remove ${name}`);
      return heading(h("code", {}, name), h("span", { className: "count" }, version), remove);
    });
    fill(byId("package-list"), rows);
    byId("package-count").textContent = listOf([...wheels.keys()], 3) || "none added";
  }
}
