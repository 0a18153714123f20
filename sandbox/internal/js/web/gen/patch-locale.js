// Code generated from src/patch-locale.ts by go generate. DO NOT EDIT.
(function (require) {
return ({});
})
