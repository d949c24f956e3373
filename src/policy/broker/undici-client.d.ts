/** undici's main entry takes twice as long to load, and replaces the dispatcher of the host's own `fetch`. */
declare module "undici/lib/dispatcher/client.js" {
  export { Client as default } from "undici";
}
