//! The grammar of types and declarations.

use abreast_base::{Diagnostic, Symbol, limits};
use abreast_preprocess::Punct;

use super::ast::{
    Attribute, Base, Declaration, Declarator, Derived, Initialiser, Name, Parameter, Qualifier, Qualifiers, Specifiers,
    TemplateArgument, TypeName,
};
use super::parser::{NameClass, Naming, Nesting, Parser};
use super::token::{Keyword, Kind};
use crate::operator::is_overloadable;
use crate::types::Scalar;
use crate::{Reported, Result};

impl Parser<'_> {
    /// Whether specifiers start `ahead` tokens from here.
    pub fn starts_type(&self, ahead: usize) -> bool {
        let token = self.peek_at(ahead);
        match token.kind {
            Kind::Scalar(_) => true,
            Kind::Qualifier(_) => self.peek_at(ahead + 1).kind != Keyword::New.into(),
            Kind::Keyword(Keyword::Void | Keyword::Struct | Keyword::Enum | Keyword::Soa | Keyword::Attribute) => true,
            Kind::Name => self.class_of(token.text) == Some(NameClass::Type),
            _ => false,
        }
    }

    /// `declaration := specifiers (declarator ('=' initialiser)?),* ';'`
    pub fn declaration(&mut self) -> Result<Declaration> {
        let specifiers = self.specifiers()?;
        self.rest_of_declaration(specifiers, None)
    }

    pub fn rest_of_declaration(
        &mut self,
        specifiers: Specifiers,
        mut first: Option<Declarator>,
    ) -> Result<Declaration> {
        let mut declarators = Vec::new();
        if first.is_some() || !self.at(Punct::Semicolon) {
            declarators = self.separated(|parser| {
                let declarator = first.take().map_or_else(|| parser.declarator(Naming::Required), Ok)?;
                match declarator.name {
                    Some(name) if specifiers.qualifiers.has(Qualifier::Typedef) => {
                        parser.names.insert(name.text, NameClass::Type);
                    }
                    Some(name) => parser.declare_value(name, declarator.parameters().is_some()),
                    None => {}
                }
                let initialiser = if parser.eat(Punct::Eq) { Some(parser.initialiser()?) } else { None };
                Ok((declarator, initialiser))
            })?;
        }
        self.expect(Punct::Semicolon)?;
        Ok(Declaration { specifiers, declarators })
    }

    /// `initialiser := assignment | '{' initialiser,* '}'`
    pub fn initialiser(&mut self) -> Result<Initialiser> {
        let start = self.peek().span;
        if !self.eat(Punct::LBrace) {
            return Ok(Initialiser::Expr(self.assignment()?));
        }
        let elements = self.nested(Nesting::Expression, |parser| parser.braced_list(Parser::initialiser))?;
        Ok(Initialiser::List(elements, self.since(start)))
    }

    /// `specifiers := (qualifier | 'soa' '<' width '>' | attribute | base ('<' length '>')?)+`, with one base
    pub fn specifiers(&mut self) -> Result<Specifiers> {
        let start = self.peek().span;
        let (mut base, mut vector_length, mut soa_width) = (None, None, None);
        let (mut qualifiers, mut attributes) = (Qualifiers::default(), Vec::new());
        loop {
            let has_sign = qualifiers.has(Qualifier::Signed) || qualifiers.has(Qualifier::Unsigned);
            match self.peek().kind {
                Kind::Qualifier(qualifier) => qualifiers.insert(self.qualifier(qualifier)?),
                Kind::Keyword(Keyword::Attribute) => self.attributes(&mut attributes)?,
                Kind::Keyword(Keyword::Declspec) => {
                    // `safe` and `cost1` are hints for ispc's optimiser.
                    self.advance();
                    self.expect(Punct::LParen)?;
                    self.separated(Parser::name)?;
                    self.expect(Punct::RParen)?;
                }
                Kind::Keyword(Keyword::Soa) => {
                    self.advance();
                    self.expect(Punct::Lt)?;
                    soa_width = Some(Box::new(self.angled_expression()?));
                    self.expect_closing_angle()?;
                }
                _ if base.is_some() => break,
                _ if has_sign && !self.starts_type(0) => base = Some(Base::Scalar(Scalar::Int32)),
                _ if qualifiers != Qualifiers::default() && self.starts_declarator_without_type() => {
                    self.diagnostics.warning(self.peek().span, "no type is given, so `int` is assumed");
                    base = Some(Base::Scalar(Scalar::Int32));
                }
                _ => {
                    base = Some(self.base()?);
                    if self.eat(Punct::Lt) {
                        vector_length = Some(Box::new(self.angled_expression()?));
                        self.expect_closing_angle()?;
                    }
                }
            }
        }
        let base = base.ok_or(Reported)?;
        Ok(Specifiers { base, vector_length, qualifiers, soa_width, attributes, span: self.since(start) })
    }

    /// As in `const uniform count = 4;`.
    fn starts_declarator_without_type(&self) -> bool {
        let ends_name = matches!(
            self.peek_at(1).kind,
            Kind::Punct(Punct::Eq | Punct::Semicolon | Punct::Comma | Punct::LBracket | Punct::LParen | Punct::RParen)
        );
        self.at(Kind::Name) && !self.starts_type(0) && ends_name
    }

    /// `qualifier := keyword | 'extern' '"C"'`
    fn qualifier(&mut self, qualifier: Qualifier) -> Result<Qualifier> {
        self.advance();
        if qualifier != Qualifier::Extern || !self.at(Kind::String) {
            return Ok(qualifier);
        }
        let language = self.advance();
        match language.text.as_str() {
            "\"C\"" if self.at(Punct::LBrace) => {
                self.error(self.peek().span, "`extern \"C\"` takes no braces; put it before each declaration")
            }
            "\"C\"" => Ok(Qualifier::ExternC),
            "\"SYCL\"" => self.error(language.span, "`extern \"SYCL\"` is for GPU targets, which are not supported"),
            other => self.error(language.span, format!("unknown linkage `{other}`")),
        }
    }

    /// `base := 'void' | scalar | type-name | struct | enum`
    fn base(&mut self) -> Result<Base> {
        let token = self.peek();
        match token.kind {
            Kind::Keyword(Keyword::Struct) => return self.nested(Nesting::Type, Parser::structure),
            Kind::Keyword(Keyword::Enum) => return self.enumeration(),
            Kind::Name if self.starts_type(0) => return Ok(Base::Named(self.name()?)),
            Kind::Name if self.was_skipped(token.text) => return Err(Reported),
            Kind::Name => return self.unknown_type(),
            Kind::Keyword(Keyword::Void) | Kind::Scalar(_) => self.advance(),
            _ => return self.expected("a type"),
        };
        Ok(if let Kind::Scalar(scalar) = token.kind { Base::Scalar(scalar) } else { Base::Void })
    }

    fn unknown_type(&mut self) -> Result<Base> {
        let token = self.peek();
        let error = Diagnostic::error(token.span, format!("unknown type `{}`", token.text));
        self.diagnostics.push(match token.text.as_str() {
            "char" | "short" | "long" => error.with_help("ISPC's integers are `int8`, `int16`, `int32` and `int64`"),
            "union" | "volatile" | "auto" => error.with_help(format!("ISPC has no `{}`", token.text)),
            _ => error,
        });
        Err(Reported)
    }

    /// Takes `struct` or `enum` and the tag, which must be there unless a body follows.
    fn tag(&mut self) -> Result<Option<Name>> {
        self.advance();
        if self.at(Punct::LBrace) {
            return Ok(None);
        }
        let tag = self.name()?;
        if self.at(Punct::LBrace) {
            self.names.insert(tag.text, NameClass::Type);
        } else {
            // Unlike in C, a struct that is first named in a list of parameters is known after it.
            self.names.insert_if_unknown(tag.text, NameClass::Type);
        }
        Ok(Some(tag))
    }

    /// `struct := 'struct' name? ('{' member* '}' attribute*)?`
    fn structure(&mut self) -> Result<Base> {
        let tag = self.tag()?;
        let mut attributes = Vec::new();
        if !self.eat(Punct::LBrace) {
            return Ok(Base::Struct { tag, members: None, attributes });
        }
        let mut members = Vec::new();
        while !self.eat(Punct::RBrace) {
            if !self.eat(Punct::Semicolon) {
                members.push(self.member()?);
            }
        }
        while self.at(Keyword::Attribute) {
            self.attributes(&mut attributes)?;
        }
        Ok(Base::Struct { tag, members: Some(members), attributes })
    }

    /// `member := specifiers declarator,+ ';'`
    fn member(&mut self) -> Result<Declaration> {
        let specifiers = self.specifiers()?;
        let declarators = self.separated(|parser| Ok((parser.declarator(Naming::Required)?, None)))?;
        if self.at(Punct::Colon) {
            return self.error(self.peek().span, "ISPC has no bit fields");
        }
        self.expect(Punct::Semicolon)?;
        Ok(Declaration { specifiers, declarators })
    }

    /// `enum := 'enum' name? ('{' (name ('=' conditional)?),* '}')?`
    fn enumeration(&mut self) -> Result<Base> {
        let tag = self.tag()?;
        if !self.eat(Punct::LBrace) {
            return Ok(Base::Enum { tag, enumerators: None });
        }
        let enumerators = self.braced_list(|parser| {
            let name = parser.name()?;
            parser.declare_value(name, false);
            Ok((name, if parser.eat(Punct::Eq) { Some(parser.assignment()?) } else { None }))
        })?;
        Ok(Base::Enum { tag, enumerators: Some(enumerators) })
    }

    /// `attribute := '__attribute__' '(' '(' (name ('(' assignment ')')?),+ ')' ')'`
    fn attributes(&mut self, attributes: &mut Vec<Attribute>) -> Result<()> {
        self.advance();
        self.expect(Punct::LParen)?;
        self.expect(Punct::LParen)?;
        attributes.extend(self.separated(|parser| {
            let name = parser.name()?;
            Ok(Attribute {
                name,
                argument: if parser.at(Punct::LParen) { Some(parser.parenthesised()?) } else { None },
            })
        })?);
        self.expect(Punct::RParen)?;
        self.expect(Punct::RParen)
    }

    /// `type-name := specifiers declarator`, without a name
    pub fn type_name(&mut self) -> Result<TypeName> {
        Ok(TypeName { specifiers: self.specifiers()?, declarator: self.declarator(Naming::Absent)? })
    }

    /// `declarator := pointers (name | '(' declarator ')')? ('[' size? ']' | '(' parameters ')')*`
    pub fn declarator(&mut self, naming: Naming) -> Result<Declarator> {
        let start = self.peek().span;
        let mut derived = self.pointers();
        let mut inner = self.innermost_declarator(naming)?;
        let pointers = derived.len();
        loop {
            if self.eat(Punct::LBracket) {
                derived.push(Derived::Array(if self.at(Punct::RBracket) { None } else { Some(self.assignment()?) }));
                self.expect(Punct::RBracket)?;
            } else if self.eat(Punct::LParen) {
                let parameters = self.nested(Nesting::Type, |parser| parser.scoped(Parser::parameters))?;
                derived.push(Derived::Function(parameters));
            } else {
                break;
            }
        }
        derived[pointers..].reverse();
        derived.append(&mut inner.derived);
        if derived.len() > limits::TYPE_DEPTH {
            return self
                .error(start, format!("the nesting of types passes the limit of {} levels", limits::TYPE_DEPTH));
        }
        Ok(Declarator { derived, span: self.since(start), ..inner })
    }

    /// `pointers := ('*' qualifier* | '&')*`
    pub fn pointers(&mut self) -> Vec<Derived> {
        let mut derived = Vec::new();
        loop {
            if self.eat(Punct::Amp) {
                derived.push(Derived::Reference);
            } else if self.eat(Punct::Star) {
                let mut qualifiers = Qualifiers::default();
                while let Kind::Qualifier(qualifier) = self.peek().kind {
                    qualifiers.insert(qualifier);
                    self.advance();
                }
                derived.push(Derived::Pointer(qualifiers));
            } else {
                return derived;
            }
        }
    }

    fn innermost_declarator(&mut self, naming: Naming) -> Result<Declarator> {
        let opens_parameters = self.starts_type(1) || self.peek_at(1).kind == Punct::RParen.into();
        if !opens_parameters && self.eat(Punct::LParen) {
            let inner = self.nested(Nesting::Type, |parser| parser.declarator(naming))?;
            self.expect(Punct::RParen)?;
            return Ok(inner);
        }
        if naming == Naming::Absent || naming == Naming::Optional && !self.at(Kind::Name) {
            return Ok(Declarator::default());
        }
        let name = self.name_or_operator()?;
        let has_arguments = naming == Naming::Template && self.at(Punct::Lt);
        let template_arguments = if has_arguments { Some(self.template_arguments()?) } else { None };
        Ok(Declarator { name: Some(name), template_arguments, ..Declarator::default() })
    }

    /// A name, where `operator+` counts as one.
    pub fn name_or_operator(&mut self) -> Result<Name> {
        let name = self.name()?;
        let is_called = matches!(self.peek_at(1).kind, Kind::Punct(Punct::LParen | Punct::Lt));
        match self.peek().kind {
            Kind::Punct(punct) if name.text == "operator" && is_called && is_overloadable(punct.as_str()) => {
                self.advance();
                Ok(Name { text: Symbol::intern(&format!("operator{}", punct.as_str())), span: self.since(name.span) })
            }
            _ => Ok(name),
        }
    }

    /// `parameters := ('void' | (specifiers declarator ('=' assignment)?),*) ')'`
    fn parameters(&mut self) -> Result<Vec<Parameter>> {
        if self.at(Keyword::Void) && self.peek_at(1).kind == Punct::RParen.into() {
            self.advance();
        }
        if self.eat(Punct::RParen) {
            return Ok(Vec::new());
        }
        let parameters = self.separated(|parser| {
            if parser.at(Punct::Ellipsis) {
                return parser.error(parser.peek().span, "ISPC has no functions with a variable number of arguments");
            }
            let ty = TypeName { specifiers: parser.specifiers()?, declarator: parser.declarator(Naming::Optional)? };
            Ok(Parameter { ty, default: if parser.eat(Punct::Eq) { Some(parser.assignment()?) } else { None } })
        })?;
        self.expect(Punct::RParen)?;
        Ok(parameters)
    }

    /// `template-arguments := '<' (type-name | expression),* '>'`
    pub fn template_arguments(&mut self) -> Result<Vec<TemplateArgument>> {
        self.expect(Punct::Lt)?;
        if self.eat(Punct::Gt) {
            return Ok(Vec::new());
        }
        let arguments = self.separated(|parser| match parser.starts_type(0) {
            true => Ok(TemplateArgument::Type(parser.type_name()?)),
            false => Ok(TemplateArgument::Value(parser.angled_expression()?)),
        })?;
        self.expect_closing_angle()?;
        Ok(arguments)
    }
}
