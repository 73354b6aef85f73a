// A button that copies `data`. The clipboard's own API is absent over plain HTTP, which is how a lab's server is reached.
export default function ({ data, parentElement }) {
  const button = parentElement.querySelector("button");
  const fill = (event) => {
    event.clipboardData.setData("text/plain", data.text);
    event.preventDefault();
    event.stopPropagation();
  };
  button.onclick = () => {
    document.addEventListener("copy", fill, true);
    button.textContent = document.execCommand("copy") ? "Copied" : "Select the text to copy it";
    document.removeEventListener("copy", fill, true);
  };
  button.textContent = "Copy the text";
  button.onblur = () => (button.textContent = "Copy the text");
}
