//! The parser of modules, types and signatures. It checks syntax and names; the rest is the verifier's job.

use abreast_base::limits;
use rustc_hash::FxHashMap;

use super::tokens::{NEWLINE, Parsed, Tokens, hex_byte};
use crate::{
    Address, Func, Function, Global, GlobalData, Initialiser, Inlining, Inst, Linkage, MemType, Member, Module, Param,
    ParseError, Record, Relocation, Scalar, Signature, Type, Value,
};

/// More than any target's registers hold.
const VECTOR_LANES: u32 = 4096;

/// Reads the text form. The module is not verified.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let tokens = Tokens::new(text);
    let symbols = symbols(tokens.clone())?;
    let (structs, values, labels) = Default::default();
    Parser { tokens, symbols, structs, values, labels }.module()
}

/// Numbers the functions and globals, which may be used before they are declared.
fn symbols(mut tokens: Tokens) -> Parsed<FxHashMap<String, Address>> {
    let (mut symbols, mut functions, mut globals) = (FxHashMap::default(), 0.., 0..);
    while !tokens.peek().is_empty() {
        let address = match (tokens.take(), tokens.peek().starts_with('@')) {
            ("fn", true) => functions.next().map(|index| Address::Function(Func::from_u32(index))),
            ("var", true) => globals.next().map(|index| Address::Global(Global::from_u32(index), 0)),
            _ => None,
        };
        let Some(address) = address else { continue };
        let name = tokens.symbol()?;
        if symbols.insert(name.clone(), address).is_some() {
            return tokens.error(format!("`@{name}` is declared twice"));
        }
    }
    Ok(symbols)
}

pub(super) struct Parser<'t> {
    pub tokens: Tokens<'t>,
    symbols: FxHashMap<String, Address>,
    /// Each with how deeply it nests.
    structs: FxHashMap<&'t str, (MemType, usize)>,
    pub values: FxHashMap<&'t str, Value>,
    pub labels: FxHashMap<&'t str, Inst>,
}

impl<'t> Parser<'t> {
    /// `item, ... close`
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() && !self.tokens.eat(",") {
                return self.tokens.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `module form width N pointer N (struct | global | function)*`
    fn module(&mut self) -> Parsed<Module> {
        self.tokens.expect("module")?;
        let form = self.tokens.word()?;
        self.tokens.expect("width")?;
        let width = if self.tokens.eat("?") { None } else { Some(self.tokens.number()?) };
        let mut module = Module { form, ..Module::new(width, self.tokens.labelled("pointer")?) };
        loop {
            self.tokens.end_line()?;
            let (linkage, inlining) = (self.tokens.word()?, self.tokens.word()?);
            if self.tokens.eat("struct") {
                self.structure()?;
            } else if self.tokens.eat("var") {
                module.globals.push(self.global(linkage)?);
            } else if self.tokens.eat("fn") {
                module.functions.push(self.function(linkage, inlining)?);
            } else if self.tokens.peek().is_empty() && (linkage, inlining) == (Linkage::Internal, Inlining::Auto) {
                return Ok(module);
            } else {
                return self.tokens.expected("`struct`, `var` or `fn`");
            }
        }
    }

    /// `$name size N { offset: type, ... }`
    fn structure(&mut self) -> Parsed<()> {
        let (name, size) = (self.tokens.sigil('$')?, self.tokens.labelled("size")?);
        let mut deepest = 0;
        self.tokens.expect("{")?;
        let members = self.list("}", |parser| {
            let offset = parser.tokens.number()?;
            parser.tokens.expect(":")?;
            let (ty, depth) = parser.nested_type(1)?;
            deepest = deepest.max(depth);
            Ok(Member { offset, ty })
        })?;
        match self.structs.insert(name, (MemType::structure(members, size), deepest)) {
            Some(_) => self.tokens.error(format!("`{name}` is defined twice")),
            None => Ok(()),
        }
    }

    pub fn mem_type(&mut self) -> Parsed<MemType> {
        Ok(self.nested_type(0)?.0)
    }

    /// `type | lanes<memory> | [N x memory by N] | $name`, with the depth that it reaches from `depth`.
    fn nested_type(&mut self, depth: usize) -> Parsed<(MemType, usize)> {
        let named = self.structs.get(self.tokens.peek());
        let depth = depth + named.map_or(0, |(_, depth)| *depth);
        if depth > 2 * limits::TYPE_DEPTH {
            return self.tokens.error(format!("types are nested more than {} deep", 2 * limits::TYPE_DEPTH));
        }
        if let Some((ty, _)) = named {
            self.tokens.take();
            Ok((ty.clone(), depth))
        } else if self.tokens.eat("lanes") {
            self.tokens.expect("<")?;
            let (inner, depth) = self.nested_type(depth + 1)?;
            self.tokens.expect(">").map(|()| (inner.per_lane(), depth))
        } else if self.tokens.eat("[") {
            let length = self.tokens.number()?;
            self.tokens.expect("x")?;
            let (element, depth) = self.nested_type(depth + 1)?;
            let stride = self.tokens.labelled("by")?;
            self.tokens.expect("]").map(|()| (MemType::array(element, length, stride), depth))
        } else {
            Ok((MemType::value(self.ty()?), depth))
        }
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        self.tokens.read("a type", |token| {
            let (name, lanes) = token.split_once('x').unwrap_or((token, "1"));
            let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)?;
            lanes
                .parse()
                .ok()
                .filter(|lanes| (1..=VECTOR_LANES).contains(lanes))
                .map(|lanes| Type::vector(scalar, lanes))
        })
    }

    fn address(&mut self) -> Parsed<Address> {
        let name = self.tokens.symbol()?;
        self.symbols.get(&name).map_or_else(|| self.tokens.error(format!("`@{name}` is not declared")), |it| Ok(*it))
    }

    pub fn func(&mut self) -> Parsed<Func> {
        let Address::Function(func) = self.address()? else { return self.tokens.error("a variable is no function") };
        Ok(func)
    }

    pub fn variable(&mut self) -> Parsed<Global> {
        let Address::Global(global, _) = self.address()? else { return self.tokens.error("a function is no variable") };
        Ok(global)
    }

    /// `@name: mode memory align N (= initialiser)?`
    fn global(&mut self, linkage: Linkage) -> Parsed<GlobalData> {
        let name = self.tokens.symbol()?;
        self.tokens.expect(":")?;
        let data = GlobalData::new(name, self.tokens.word()?, self.mem_type()?, self.tokens.labelled("align")?);
        let initialiser = if self.tokens.eat("=") { Some(self.initialiser()?) } else { None };
        Ok(GlobalData { linkage, initialiser, ..data })
    }

    /// `"hex" (, offset: @function | , offset: @global plus N)*`
    fn initialiser(&mut self) -> Parsed<Initialiser> {
        let bytes = self.tokens.string()?.chunks(2).map(hex_byte).collect::<Option<_>>();
        let Some(bytes) = bytes else { return self.tokens.error("an initialiser is pairs of hexadecimal digits") };
        let mut relocations = Vec::new();
        while self.tokens.eat(",") {
            let offset = self.tokens.number()?;
            self.tokens.expect(":")?;
            let address = match self.address()? {
                Address::Global(global, _) => Address::Global(global, self.tokens.labelled("plus")?),
                function => function,
            };
            relocations.push(Relocation { offset, address });
        }
        Ok(Initialiser { bytes, relocations })
    }

    /// `@name signature (source "name")? region?`
    fn function(&mut self, linkage: Linkage, inlining: Inlining) -> Parsed<Function> {
        let name = self.tokens.symbol()?;
        let mut names = Vec::new();
        let mut function = Function::new(name, self.signature(&mut names)?, linkage);
        function.inlining = inlining;
        if self.tokens.eat("source") {
            function.source_name = Some(String::from_utf8_lossy(&self.tokens.string()?).into());
        }
        if !matches!(self.tokens.peek(), "" | NEWLINE) {
            if names.len() != function.signature.params.len() {
                return self.tokens.error("each parameter of a definition needs a name");
            }
            (self.values, self.labels) = Default::default();
            let params: Vec<_> = names.into_iter().zip(function.signature.params.iter().map(|it| it.ty)).collect();
            function.body = Some(self.region(&mut function, &params, 0)?);
        }
        Ok(function)
    }

    /// `((%name:)? param, ...) (-> (param, ...))? masked? convention`
    pub fn signature(&mut self, names: &mut Vec<&'t str>) -> Parsed<Signature> {
        self.tokens.expect("(")?;
        let params = self.list(")", |parser| {
            if parser.tokens.peek().starts_with('%') {
                names.push(parser.tokens.take());
                parser.tokens.expect(":")?;
            }
            parser.param()
        })?;
        let mut results = Vec::new();
        if self.tokens.eat("->") {
            self.tokens.expect("(")?;
            results = self.list(")", Self::param)?;
        }
        Ok(Signature { params, results, takes_mask: self.tokens.eat("masked"), convention: self.tokens.word()? })
    }

    /// `varying? type extension noalias? record`
    fn param(&mut self) -> Parsed<Param> {
        let (varying, ty) = (self.tokens.eat("varying"), self.ty()?);
        let (extension, no_alias) = (self.tokens.word()?, self.tokens.eat("noalias"));
        Ok(Param { ty, varying, extension, no_alias, record: self.record()? })
    }

    /// `(record result? size N align N members N explicit N odd? word word only-float)?`, where `?` stands for no scalar
    fn record(&mut self) -> Parsed<Option<Record>> {
        if !self.tokens.eat("record") {
            return Ok(None);
        }
        let (is_result, bytes) = (self.tokens.eat("result"), self.tokens.labelled("size")?);
        let (align, member_align) = (self.tokens.labelled("align")?, self.tokens.labelled("members")?);
        let (explicit_align, has_odd_member) = (self.tokens.labelled("explicit")?, self.tokens.eat("odd"));
        let mut scalar = || if self.tokens.eat("?") { Ok(None) } else { self.ty().map(|ty| Some(ty.scalar)) };
        let (words, only_float) = ([scalar()?, scalar()?], scalar()?);
        Ok(Some(Record { is_result, bytes, align, member_align, explicit_align, has_odd_member, words, only_float }))
    }
}
