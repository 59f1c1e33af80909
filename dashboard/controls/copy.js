// A button that copies a text. scripts.py has the server's part.
export default function ({ data, parentElement }) {
  const button = parentElement.querySelector("button");
  const reset = () => (button.textContent = "Copy");
  reset();
  button.ariaLabel = `Copy ${data.heading}`;
  button.onblur = reset;
  button.onclick = () => {
    // navigator.clipboard is missing where another machine serves the page without HTTPS.
    const field = document.createElement("textarea");
    field.value = data.text;
    field.style = "position: fixed; top: 0; opacity: 0";
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    button.focus();
    button.textContent = copied ? "Copied" : "Not copied";
  };
}
