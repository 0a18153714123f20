// The symbols behind `using`. esbuild lowers the statement, and looks for them under these names.
for (const name of ["dispose", "asyncDispose"]) {
  Object.defineProperty(Symbol, name, { value: Symbol.for(`Symbol.${name}`) });
}

export {};
