// Code generated from src/header-list.ts by go generate. DO NOT EDIT.
(function (require) {
var import_pairs = require("pairs");
function headerName(name) {
  const text = `${name}`;
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(text)) throw new TypeError(`"${text.slice(0, 100)}" is not a valid header name`);
  return text.toLowerCase();
}
function header(name, value) {
  const key = headerName(name);
  let text = `${value}`;
  let start = 0;
  let end = text.length;
  while (start < end && " 	\r\n".includes(text[start])) start++;
  while (start < end && " 	\r\n".includes(text[end - 1])) end--;
  text = text.slice(start, end);
  if (/[\0\r\n\u0100-\uffff]/.test(text)) {
    throw new TypeError(`The value of the header "${key}" has a line break, a NUL or a character above U+00FF`);
  }
  return [key, text];
}
function headerList(init) {
  if (typeof init !== "object" || init === null) throw new TypeError("Headers must be an object or a list of pairs");
  return (0, import_pairs.entriesOf)(init).map((entry) => header(entry[0], entry[1]));
}
function getHeader(list, name) {
  let joined = null;
  for (let i = 0; i < list.length; i++) {
    if (list[i][0] !== name) continue;
    joined = joined === null ? list[i][1] : joined + (name === "cookie" ? "; " : ", ") + list[i][1];
  }
  return joined;
}
return ({
  getHeader,
  header,
  headerList,
  headerName
});
})
