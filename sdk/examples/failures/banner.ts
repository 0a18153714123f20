// Fails with "bundle error": it was written for a browser.
const title = document.title;

export default () => `Welcome to ${title}`;
