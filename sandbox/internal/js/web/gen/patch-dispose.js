// Code generated from src/patch-dispose.ts by go generate. DO NOT EDIT.
(function (require) {
for (const name of ["dispose", "asyncDispose"]) {
  Object.defineProperty(Symbol, name, { value: /* @__PURE__ */ Symbol.for(`Symbol.${name}`) });
}
return ({});
})
