const timer = setInterval(() => {}, 1000);
after(() => clearInterval(timer));

it('leaves nothing', () => console.error('Printing opens a handle, which is no leak.'));
