// As the file loads, before any hook has run.
setInterval(() => {}, 1000);

it('leaves a timer', () => {});
