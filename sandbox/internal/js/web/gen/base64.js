// Code generated from src/base64.ts by go generate. DO NOT EDIT.
(function (require) {
var import_dom_exception = require("dom-exception");
var import_host = require("host");
function atob(data) {
  const decoded = (0, import_host.strictBase64)(`${data}`);
  if (decoded === void 0) throw new import_dom_exception.DOMException("The string is not valid base64", "InvalidCharacterError");
  return decoded;
}
function btoa(data) {
  const text = `${data}`;
  const bytes = (0, import_host.toBytes)(text, "latin1");
  if ((0, import_host.toText)(bytes, "latin1") !== text) {
    throw new import_dom_exception.DOMException("The string has a character above U+00FF", "InvalidCharacterError");
  }
  return (0, import_host.toText)(bytes, "base64");
}
return ({
  atob,
  btoa
});
})
