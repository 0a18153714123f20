/** workerd.capnp gives the loader the bundled handler as text. */
declare module "handler" {
  const source: string;
  export default source;
}

declare module "express";
